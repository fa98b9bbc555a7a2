"""Requests to GWOSC: patient with a busy server, and not with a silent or broken one.

The gwosc client retries only its queries, not downloads, and without a limit on the wait. Errors raised
here pass through it unretried.
"""

from time import sleep
from typing import Any

import requests

from wavesmith._util.progress import announce

_TIMEOUT_S = 10
_BUSY = (429, 502, 503, 504)
_PAUSES_S = (1, 2, 4, 8)  # where the server names none
_LONGEST_PAUSE_S = 120


class Session(requests.Session):
    def get(self, url: Any, **options: Any) -> requests.Response:  # type: ignore[override]
        for usual_pause_s in (*_PAUSES_S, None):
            try:
                response = super().get(url, **{**options, "timeout": _TIMEOUT_S})
            except requests.Timeout as error:
                raise requests.ConnectionError(f"no answer in {_TIMEOUT_S} s") from error
            if response.status_code not in _BUSY or usual_pause_s is None:
                break
            response.close()
            asked = response.headers.get("Retry-After", "")
            pause_s = int(asked) if asked.isdecimal() else usual_pause_s
            if pause_s > _LONGEST_PAUSE_S:
                raise requests.HTTPError(f"it answers {response.status_code}, and asks to wait {pause_s} s")
            announce(f"GWOSC is busy ({response.status_code}): trying again in {pause_s} s")
            sleep(pause_s)
        response.raise_for_status()
        return response
