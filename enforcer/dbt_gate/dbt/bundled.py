"""The dbt package and the example that come with this Python package."""

from pathlib import Path


def package_folder() -> Path:
    """A wheel has its own copy. An editable install has the repository, whose root is the dbt package."""
    here = Path(__file__).resolve().parent.parent
    return here / "bundled" if (here / "bundled").is_dir() else here.parent.parent


def example_folder() -> Path:
    return package_folder() / "examples" / "learning"
