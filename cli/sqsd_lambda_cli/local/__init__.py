"""`local`: the real template and code on an emulator."""
