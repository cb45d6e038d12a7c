"""One table of a contract, on its way to being a model's entry."""

from dataclasses import dataclass, field, replace

from dbt_gate.facts import Json
from dbt_gate.features.contracts import NotImported
from dbt_gate.features.contracts.columns import Field, Names
from dbt_gate.features.init.draft import Draft, DraftRule, DraftTest


@dataclass
class ContractTable:
    written: Json
    draft: Draft
    names: Names
    #: Each column, with what the contract says of it.
    properties: list[tuple[Field, Json]] = field(default_factory=list)
    key: list[Field] = field(default_factory=list)

    def add(self, new: DraftRule | DraftTest) -> None:
        """A contract can say one thing twice, and dbt refuses a test that it has twice."""
        if isinstance(new, DraftRule):
            if all(rule.expression != new.expression for rule in self.draft.rules):
                self.draft.rules.append(new)
        elif all(replace(test, evidence=new.evidence) != new for test in self.draft.tests):
            if new.name == "dbt_gate.grain" and any(test.name == new.name for test in self.draft.tests):
                raise NotImported("the table has a grain already")
            self.draft.tests.append(new)

    def add_unique(self, columns: list[Field], origin: str) -> None:
        if set(columns) == set(self.key):
            return
        if len(columns) > 1:
            self.add(DraftTest("dbt_gate.grain", origin, {"key": [each.name for each in columns]}))
            self.key = columns
            return
        (column,) = columns
        if not column.may_be_folded:
            self.add_dbt_test("unique", column, origin)
            return
        # dbt's own test needs the model's spelling. Retries of one row are the grain's to drop.
        retries = f"count(*) over (partition by {', '.join(each.sql for each in [column, *self.key])})" if self.key else "1"
        expression = column.unless_null(f"count(*) over (partition by {column.sql}) = {retries}")
        self.add(DraftRule(f"repeated {column.name}", expression, origin))

    def add_dbt_test(self, name: str, column: Field, origin: str, **arguments: str) -> None:
        """dbt does not render `column_name`, so a name that needs quotes has its test under its column."""
        if column.is_bare:
            self.add(DraftTest(name, origin, {"column_name": column.name} | arguments))
            return
        entry = next(each for each in self.draft.columns if each["name"] == column.name)
        entry["quote"] = True
        test = {name: {"arguments": arguments}} if arguments else {name: {}}
        if test not in entry.setdefault("data_tests", []):
            entry["data_tests"].append(test)
