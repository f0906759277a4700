"""Experiments, interruptions, the window and the example notebook."""

import gc
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import nbformat
import numpy as np
import pytest
import rbmscope
from nbclient import NotebookClient

TWO_ARMS = "format = 2\nseeds = 3\nepochs = 50\n[[arm]]\nname = 'Dense'\n[[arm]]\nname = 'Line'\nmask.pattern = 'line'"


def test_results_are_saved_opened_and_drawn_as_on_the_command_line(tmp_path, command):
    results = rbmscope.run(TWO_ARMS)
    assert set(results.metrics()["arm"]) == {"dense", "line"}
    assert set(results.table()["arm"]) == {"Dense", "Line"}
    for name in "folder", "all.zip":
        results.save(tmp_path / name)
        opened = rbmscope.open(tmp_path / name)
        assert opened.table(baseline="line").equals(results.table(baseline="line"))
        assert np.array_equal(opened.model("line", 2).components_, results.model("line", 2).components_)
    results.plot("nll").save(tmp_path / "ours.svg")
    command("plot", "folder", "--metric", "nll", "--out", "theirs.svg")
    assert (tmp_path / "ours.svg").read_text() == (tmp_path / "theirs.svg").read_text()
    results.plot("nll").save(tmp_path / "print.pdf", size="column", numbers=True)
    assert (tmp_path / "print.pdf").read_bytes().startswith(b"%PDF") and (tmp_path / "print.csv").exists()
    assert results.table(format="latex").startswith("\\begin{tabular}")
    assert results.plot(view="filters", arm="line")._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match="nlll"):
        results.plot("nlll")
    with pytest.raises(ValueError, match="--colours"):
        results.table(colours=3)


def test_data_from_memory_is_saved_with_its_results(table, tmp_path, command):
    model = rbmscope.RBM(4, 0.03, 10, 5).fit(table)
    for name in "folder", "all.zip":
        model.results_.save(tmp_path / name)
    temporary = model.results_._folders[0].path
    del model
    gc.collect()
    assert not temporary.exists()
    for name in "folder", "all.zip":
        command("run", name, "--out", f"again-{name[:3]}")
        assert rbmscope.open(tmp_path / name).table().equals(rbmscope.open(tmp_path / f"again-{name[:3]}").table())


def test_ctrl_c_keeps_the_model_so_far_and_other_threads_run_meanwhile(bits, monkeypatch):
    def interrupt_once_it_trains(self, stage, share):
        if stage == "Training" and share > 0:
            sender.start()
            monkeypatch.undo()

    sender = threading.Thread(target=os.kill, args=(os.getpid(), signal.SIGINT))
    monkeypatch.setattr("rbmscope._progress.Watch.report", interrupt_once_it_trains)
    # A shell ignores this signal in the jobs that it starts in the background.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.warns(UserWarning, match="interrupted"):
        model = rbmscope.RBM(4, 0.03, 10, 10**6, 0, 0).fit(bits)
    assert 0 < model.n_iter_ < 10**6
    assert np.isfinite(model.score(bits))


@pytest.mark.skipif(sys.platform != "linux" or "DISPLAY" not in os.environ, reason="it needs an X display")
def test_show_opens_the_window_or_says_that_there_is_no_display(bits, monkeypatch):
    model = rbmscope.RBM(4, 0.03, 10, 5).fit(bits)
    window = model.show()
    try:
        subprocess.run(["xdotool", "search", "--sync", "--name", "A model from Python"], check=True, timeout=200)
    finally:
        window.kill()
        window.wait()
        shutil.rmtree(Path(window.args[-1]).parent)
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(RuntimeError, match="no display"):
        model.show()


def test_the_example_notebook_runs_and_shows_a_figure(tmp_path):
    notebook = nbformat.read(Path(__file__).parents[1] / "example.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("image/png" in output.get("data", {}) for output in outputs)
