import subprocess
import sys


def test_the_stub_describes_the_compiled_module(tmp_path):
    (tmp_path / "mypy.ini").write_text("[mypy]\nfollow_imports = silent\n")
    command = ["-m", "mypy.stubtest", "--mypy-config-file", "mypy.ini", "tinyevo._core"]
    result = subprocess.run(
        [sys.executable, *command], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
