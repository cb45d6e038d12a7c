"""What a column's name says about it."""

import re

IDENTIFIERS = re.compile("id|key|uuid|guid|pk|sk|number|num|no|nr|code|sku|ref|line|seq|sequence|version")
AMOUNTS = re.compile("amount|price|quantity|qty|cost|cents|count|duration|weight")
#: Values are printed only for these. No list of personal names could be complete, so it cannot be the other way round.
LABELS = re.compile(
    "status|state|type|kind|category|class|group|channel|currency|method|mode|tier|plan|stage|step|phase|level|grade|source|medium"
    "|priority|severity|platform|unit|uom|size|colou?r|country|region|segment|event|action|result|outcome|flag|format|frequency"
    "|language|locale|environment|direction|department|role|browser|os"
)
PERSONAL = re.compile(
    "e?mail|phone|telephone|mobile|fax|address|street|zip|zipcode|postcode|postal|ssn|sin|nin|passport|licen[cs]e|iban|swift|birth|birthday"
    "|birthdate|dob|gender|sex|race|ethnic(ity)?|religion|nationality|citizenship|marital|health|medical|diagnosis|blood|disability|hiv"
    "|salary|income|ip|latitude|longitude|password|passwd|secret|token|pin|(sur|user|nick|first|last|full)name"
)
PEOPLE = re.compile("first|last|middle|full|given|family|user|customer|client|contact|employee|person|patient|student|member|holder")


def words_of(name: str) -> list[str]:
    return re.findall("[a-z]+|[0-9]+", re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()) or [""]


def is_identifier(name: str) -> bool:
    return bool(IDENTIFIERS.fullmatch(words_of(name)[-1]))


def is_amount(name: str) -> bool:
    return any(map(AMOUNTS.fullmatch, words_of(name))) and not is_identifier(name)


def is_personal(name: str) -> bool:
    words = words_of(name)
    return any(map(PERSONAL.fullmatch, words)) or (words[-1] == "name" and (len(words) == 1 or bool(PEOPLE.fullmatch(words[-2]))))


def is_label(name: str) -> bool:
    words = words_of(name)
    return bool(LABELS.fullmatch(words[-2] if words[-1] == "code" and len(words) > 1 else words[-1])) and not is_personal(name)


def looks_like_label(value: str) -> bool:
    """A few short words: no address, long number or token, whatever the column is called."""
    return bool(re.fullmatch(r"[\w .&'/+-]{0,40}", value)) and len(re.findall(r"\d", value)) < 4 and not re.search(r"_[^\W_]{14}", value)


def names_table(column: str, table: str) -> bool:
    """`customer_id` and `billing_customer_id` name `customers`, `dim_customer` and `stg_shop__customers`."""
    *stem, last = words_of(column)
    if not stem or not IDENTIFIERS.fullmatch(last):
        return False
    return words_of(table)[-1] in (stem[-1], f"{stem[-1]}s", f"{stem[-1]}es", f"{stem[-1][:-1]}ies")
