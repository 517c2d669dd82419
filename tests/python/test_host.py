import os
import pickle
import shutil
import subprocess
import sys

import pytest

import mrfkit


def test_describes_plugins(guess_host, guess_plugin):
    plugins = pickle.loads(pickle.dumps(guess_host)).plugins()
    assert plugins["guess"].path.samefile(guess_plugin)
    assert plugins["guess"].options[0] == mrfkit.Option(
        name="wait", type="flag", help="Wait until told to stop", default="false"
    )
    assert plugins["mle"].roles == ["trainer"]
    assert "guess" not in mrfkit.plugins()


def test_refuses_what_is_no_plugin(tmp_path):
    with pytest.raises(FileNotFoundError):
        mrfkit.load_plugin(tmp_path / "text.so")
    (tmp_path / "text.so").write_text("text")
    with pytest.raises(ValueError, match="text.so"):
        mrfkit.load_plugin(tmp_path / "text.so")


def test_a_bad_reload_keeps_the_old_build(loop, guess_plugin, tmp_path):
    host = mrfkit.Host(threads=1)
    session = mrfkit.Session(loop, host.load_plugin(shutil.copy(guess_plugin, tmp_path)).name, host=host)
    host.reload_plugin("guess")
    (tmp_path / guess_plugin.name).write_text("half written")
    with pytest.raises(ValueError, match=guess_plugin.name):
        host.reload_plugin("guess")
    with pytest.warns(mrfkit.MrfWarning):
        assert session.log_z() == 0


def test_an_installed_package_offers_a_plugin(guess_plugin, tmp_path, monkeypatch, caplog):
    (tmp_path / "offer.py").write_text(f"PLUGIN = {str(guess_plugin)!r}")
    (metadata := tmp_path / "offer-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: offer\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[mrfkit.plugins]\nbroken = absent:PLUGIN\nguess = offer:PLUGIN\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)

    assert "guess" in mrfkit.Host().plugins()
    assert "skipped the plugin entry point broken" in caplog.text
    assert "guess" in subprocess.check_output([sys.executable, "-m", "mrfkit", "plugin", "list"], text=True)


def test_messages_reach_the_logger(loop, caplog):
    with caplog.at_level("DEBUG", "mrfkit"):
        backend = loop.infer().backend
    assert f"chose {backend}" in caplog.text


def test_changing_the_backend_logs_at_once(loop, caplog):
    session = mrfkit.Session(loop, "enumeration")
    session.infer()
    with caplog.at_level("DEBUG", "mrfkit"):
        session.use("auto")
    assert "chose" in caplog.text


def test_importing_needs_only_numpy():
    script = "import sys, numpy.random; old = set(sys.modules); import mrfkit; print(*sys.modules.keys() - old)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names <= {"mrfkit", "numpy"}
