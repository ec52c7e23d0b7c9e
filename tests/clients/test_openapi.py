"""/openapi.json before a standard validator."""

import json
import urllib.request
from pathlib import Path

from openapi_spec_validator import validate


def test_the_document_is_valid(serve):
    url = serve(Path(__file__).parent.parent / "fixtures", "--base-path", "/data")
    with urllib.request.urlopen(f"{url}/openapi.json") as reply:
        document = json.load(reply)
    validate(document)
    assert document["servers"] == [{"url": "/data"}]
