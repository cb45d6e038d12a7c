"""A contract's file, as checked plain data."""

import json
import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
from open_data_contract_standard.model import OpenDataContractStandard
from pydantic import ValidationError

from dbt_gate.errors import GateError
from dbt_gate.facts import Json

MOST_BYTES = 5_000_000
MOST_VALUES = 1_000_000


class Loader(yaml.SafeLoader):
    """Values stay as they were typed. YAML would make false of the country NO, 8 of the code 010, and 1.1 of the version 1.10."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"`{key.value}` is given twice, and one would be lost", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return node


for tag, words in {"null": "~|null|Null|NULL|", "bool": "true|True|TRUE|false|False|FALSE", "merge": "<<"}.items():
    Loader.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{words})$"), None)


def read_contract(path: Path) -> Json:
    """Keys that the standard does not have are kept, so that a misspelt rule is reported and not dropped."""
    written = parsed(path)
    if not isinstance(written, dict) or "apiVersion" not in written or str(written.get("kind", "DataContract")).lower() != "datacontract":
        raise GateError(f"{path} is not an Open Data Contract Standard file, which has `apiVersion: v3...` and `kind: DataContract`.")
    if not re.match(r"v?3\b", str(written["apiVersion"]), re.IGNORECASE):
        raise GateError(f"{path} has `apiVersion: {written['apiVersion']}`. Only version 3 of the standard can be imported.")
    known = {field.alias or name for name, field in OpenDataContractStandard.model_fields.items()}
    try:
        contract = OpenDataContractStandard.model_validate({name: value for name, value in written.items() if name in known})
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:5]]
        raise GateError(f"{path} does not follow the standard. {' '.join(faults)}") from None
    return dict(overlaid(written, contract.model_dump(by_alias=True, exclude_none=True)))


def parsed(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise GateError(f"{path} is over {MOST_BYTES // 1_000_000} MB. Split the contract.")
        is_json = path.suffix.lower() == ".json"
        written = json.loads(content, parse_int=str, parse_float=str) if is_json else yaml.load(content, Loader)
        refuse_endless(written, path)
        return written
    except OSError as error:
        raise GateError(f"{path} cannot be read: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = ", ".join(filter(None, (error.context, error.problem)))
        unseen = " A no-break space follows a colon: make it a plain one." if ":\xa0".encode() in content else ""
        raise GateError(f"{path}{line}: this is not valid YAML: {problem}.{unseen}") from None
    except json.JSONDecodeError as error:
        raise GateError(f"{path}, line {error.lineno}: this is not valid JSON: {error.msg}.") from None
    except (yaml.reader.ReaderError, UnicodeError):
        raise GateError(f"{path} is not UTF-8 text, or has control characters in it. Save it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise GateError(f"{path} is nested too deeply, or has a tag that its value does not fit.") from None


def refuse_endless(written: Any, path: Path) -> None:
    """A few YAML aliases can stand for more values than memory holds."""
    values = [written]
    for value in values:
        values += value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        if len(values) > MOST_VALUES:
            raise GateError(f"{path} has over {MOST_VALUES:,} values once its aliases are spelt out. Split the contract.")


def overlaid(written: Any, checked: Any) -> Any:
    """A copy of what was written, with the checked value wherever there is one."""
    if isinstance(written, dict):
        return {str(name): overlaid(value, checked.get(name, value)) for name, value in written.items() if value is not None}
    if isinstance(written, list):
        return list(map(overlaid, written, checked))
    return checked
