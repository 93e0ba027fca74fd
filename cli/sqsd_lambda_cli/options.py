"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

StackName = Annotated[
    str | None,
    Option("--stack", "--stack-name", envvar="SQSD_LAMBDA_STACK", help="The stack. Default: samconfig.toml's."),
]
Profile = Annotated[str | None, Option("--profile", help="The AWS profile.")]
Region = Annotated[str | None, Option("--region", help="The AWS region.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
Filters = Annotated[
    list[str] | None,
    Option("--filter", "-f", help="Which dead letters: 'tenant=acme;@failure.status=503', or JSON. All must match."),
]
FilterFiles = Annotated[list[Path] | None, Option("--filter-file", help="A file that holds a filter.")]
Limit = Annotated[int | None, Option("--limit", "-n", min=1, help="At most this many messages.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Delete without asking.")]
