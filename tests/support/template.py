"""The real template, so that tests use its numbers and not copies of them."""

from pathlib import Path

from samtranslator.yaml_helper import yaml_parse

ROOT = Path(__file__).parents[2]
TEMPLATE = yaml_parse((ROOT / "template.yaml").read_text())
DEFAULTS = {name: str(spec["Default"]) for name, spec in TEMPLATE["Parameters"].items() if "Default" in spec}
BACKSTOP = TEMPLATE["Resources"]["Queue"]["Properties"]["RedrivePolicy"]["maxReceiveCount"]
DLQ_RETENTION = TEMPLATE["Resources"]["DeadLetterQueue"]["Properties"]["MessageRetentionPeriod"]
REDRIVE_TIMEOUT = TEMPLATE["Resources"]["RedriveFunction"]["Properties"]["Timeout"]
TIMEOUTS = {
    int(step): {name: int(value) for name, value in row.items()}
    for step, row in TEMPLATE["Mappings"]["Timeouts"].items()
}
