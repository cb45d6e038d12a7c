"""Users' words, for places that would act on them."""

import re

from dbt_gate.output.console import shown

MENTION_OR_TAG = re.compile(r"(?<![\w/])@(?=\S)|@(?=everyone|here|channel|[&\d])|<(?=[A-Za-z!@#/?])", re.IGNORECASE)


def inert(text: str) -> str:
    """One line. Chat services have no escape for a mention, so a space of no width goes inside each, and inside each tag."""
    return MENTION_OR_TAG.sub("\\g<0>\N{ZERO WIDTH SPACE}", shown(" ".join(text.split())))
