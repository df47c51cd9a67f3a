"""Load from wrk, which shares the cores with whatever it measures."""

import subprocess
from dataclasses import dataclass

CONNECTIONS = 32

_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open([[{body}]], "rb"):read("*a")
wrk.headers["Content-Type"] = "{media_type}"
-- Texts differ in a number, since equal ones in a batch would be embedded once.
if wrk.body:find("after 100 days") then
  local sent = 0
  request = function()
    sent = sent + 1
    return wrk.format(nil, nil, nil, (wrk.body:gsub("100", 100 + sent % 100)))
  end
end
done = function(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@dataclass(frozen=True)
class Load:
    per_second: float
    p99_ms: float


def run_load(url, body, seconds, folder):
    media_type = "application/json" if body.suffix == ".json" else "image/png"
    (script := folder / "load.lua").write_text(_SCRIPT.format(body=body, media_type=media_type))
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", script, url]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    per_second, p99, errors = map(float, printed.splitlines()[-1].split())
    if errors:
        raise RuntimeError(f"{errors:.0f} requests to {url} failed:\n{printed}")
    return Load(per_second, p99)
