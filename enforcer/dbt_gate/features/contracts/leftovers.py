"""What an import did not carry over."""

from collections import defaultdict
from dataclasses import dataclass, field

from open_data_contract_standard.model import OpenDataContractStandard, SchemaObject, SchemaProperty
from pydantic import BaseModel

from dbt_gate.facts import Json

MODELS: dict[str, type[BaseModel]] = {"contract": OpenDataContractStandard, "table": SchemaObject, "column": SchemaProperty}
#: These say how to read other keys.
USED = ("apiVersion", "kind", "primaryKeyPosition", "slaDefaultElement")
NESTED = ("properties", "items", "map")


@dataclass
class Leftovers:
    #: A sentence for each promise that no test will keep.
    rules: list[str] = field(default_factory=list)
    descriptive: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    def note(self, level: str, place: str, rest: Json) -> None:
        standard = {each.alias or name for name, each in MODELS[level].model_fields.items()}
        for key, value in rest.items():
            if key not in standard:
                self.rules.append(f"{place}: `{key}` is not a key of the standard. Is it misspelt?")
            elif not value or key in USED:
                continue
            elif key in NESTED:
                self.rules.append(f"{place}: what is nested in it, under `{key}`, is not tested.")
            else:
                self.descriptive[level].add(key)

    def sentences(self) -> list[str]:
        prose = [
            f"Of the {level}{'' if level == 'contract' else 's'}: {', '.join(sorted(keys))}." for level, keys in self.descriptive.items()
        ]
        return [*self.rules, "Column types are noted and not tested: dbt's `contract: {enforced: true}` does that.", *prose]
