import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[1] / "scripts" / "make-docs"


def test_the_generated_docs_match_the_code():
    result = subprocess.run([sys.executable, SCRIPT, "--check"], capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
