"""Where the gate itself is weak. `history` and `inventory` read; the other modules are pure."""

from dbt_gate.commands.check import config_mistakes, unjudged_findings
from dbt_gate.dbt.project import Project
from dbt_gate.dbt.written import written_model
from dbt_gate.facts import Json
from dbt_gate.facts.product import Product
from dbt_gate.facts.window import real_now
from dbt_gate.features.audit import habits, mutes
from dbt_gate.features.audit.history import DAYS, read_history, slots_that_failed
from dbt_gate.features.audit.inventory import Declared, declared_tests
from dbt_gate.features.audit.matrix import Coverage, matrix_rows
from dbt_gate.features.audit.service import service
from dbt_gate.session import Session


def audit(session: Session) -> Json:
    project = session.project
    products = [project.product(name) for name in project.graph.scopes]
    tests = declared_tests(project, products)
    histories = {product.name: read_history(session, product) for product in products}
    rows = matrix(project, products, tests)
    found: Json = {
        "days": DAYS,
        "matrix": rows,
        "mistakes": [*config_mistakes(project), *(mistake for row in rows for mistake in row["mistakes"])],
        "unjudged": [finding.summary for finding in unjudged_findings(project)],
        "mutes": mutes.mutes(tests, histories, real_now()),
        "loosened": mutes.loosened(tests, histories),
        "unowned": habits.unowned(tests),
        "never_failed": habits.never_failed(tests, histories, slots_that_failed(session)),
        "noisy": habits.noisy(tests, histories),
        "overrides": mutes.overrides(histories),
        "products": [{"name": name} | service(history) for name, history in histories.items()],
    }
    return found | {"problems": problems(found)}


def matrix(project: Project, products: list[Product], tests: list[Declared]) -> list[Json]:
    coverage = Coverage(project.graph, tests)
    waivers = {model.id: written_model(project, model.id).gate_waive for product in products for model, _ in product.published}
    return [row for product in products for row in matrix_rows(product, coverage, waivers)]


def problems(found: Json) -> dict[str, int]:
    """What `--strict` fails on: only what a change to the project can mend, since no pull request changes the past."""
    counts = {
        "mistakes": len(found["mistakes"]),
        "gaps": sum(cell["status"] == "gap" for row in found["matrix"] for cell in row["assertions"].values()),
        "overdue_mutes": sum(mute["overdue"] for mute in found["mutes"]),
        "unowned": len(found["unowned"]),
    }
    return {kind: count for kind, count in counts.items() if count}
