"""`sayback demo`, as a person starts and stops it."""

import subprocess
import sys

import httpx
from servers import COMMAND, bearing, environment, eventually, free_port


def test_the_demo_opens_its_page_in_a_home_of_its_own_and_leaves_nothing(tmp_path):
    opened, temporary, port = tmp_path / "opened", tmp_path / "temporary", free_port()
    temporary.mkdir()
    browser = tmp_path / "browser.py"
    browser.write_text(f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])", encoding="utf-8")
    variables = environment(
        BROWSER=f'"{sys.executable}" "{browser}" %s',
        TMPDIR=str(temporary),
        SAYBACK_HOME=str(tmp_path / "home"),
        SAYBACK_DATABASE_URL="not a database that could be opened",
    )
    with subprocess.Popen([*COMMAND, "demo", "--port", str(port)], env=variables) as demo:
        try:
            eventually(lambda: demo.poll() is not None or (opened.exists() and opened.stat().st_size))
            address, code = opened.read_text(encoding="utf-8").split("/#sign-in=")
            with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
                assert "<title>Sayback</title>" in client.get("/").text
                assert client.get("/page/overview").status_code == 401
                token = client.post("/sign-in", headers={"Sayback-Sign-In": code}).json()["token"]
                overview = client.get("/page/overview", headers=bearing(token)).json()
        finally:
            demo.terminate()
    assert address == f"http://127.0.0.1:{port}"
    assert overview["tour"]
    assert overview["job"]["kind"] == "train"
    assert not list(temporary.glob("sayback-demo-*"))
    assert not (tmp_path / "home").exists()
