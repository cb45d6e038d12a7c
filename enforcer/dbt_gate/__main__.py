import sys

from dbt_gate.cli import main

sys.exit(main())
