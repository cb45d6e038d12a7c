"""fakesnow, made to behave more as Snowflake's documentation says. It runs in an environment of its own.

    python tests/snowflake/emulator LOG

It listens on a free loopback port, prints that, and ends when its standard input does. LOG gets a line of JSON for each statement.
"""

import logging
import os
import socket
import sys
import threading

os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"

import uvicorn
from functions import add_functions
from sessions import patched_app

logging.disable(logging.WARNING)
add_functions()
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
server = uvicorn.Server(uvicorn.Config(patched_app(sys.argv[1]), log_level="error", timeout_keep_alive=600))
threading.Thread(target=server.run, args=([listener],), daemon=True).start()
print(listener.getsockname()[1], flush=True)
sys.stdin.read()
os._exit(0)
