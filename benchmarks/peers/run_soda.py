"""Five checks in Soda Core. Runs in an environment of its own; takes the server's port and prints JSON."""

import json
import sys
import time
from pathlib import Path

from soda_core.contracts import verify_contract_locally

connection = {"host": "127.0.0.1", "port": int(sys.argv[1]), "database": "postgres", "user": "postgres", "password": "unused"}
Path("soda_source.yml").write_text(json.dumps({"type": "postgres", "name": "bench", "connection": connection}))

started = time.perf_counter()
session = verify_contract_locally(
    data_source_file_path="soda_source.yml", contract_file_path=str(Path(__file__).with_name("soda_contract.yml"))
)
seconds = time.perf_counter() - started

results = session.contract_verification_results[0].check_results
duplicate = sum(result.threshold_value for result in results if result.check.type == "duplicate")
bad = sum(result.threshold_value for result in results if result.check.type != "duplicate")
print(json.dumps({"seconds": seconds, "bad": int(bad), "duplicate": int(duplicate)}))
