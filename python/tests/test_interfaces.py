"""Python and the command make the same models, and open each other's."""

import io
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest
from helpers import forest

import silvan


def command(*arguments):
    program = Path(sysconfig.get_path("scripts")) / "silvan"
    return subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")


def test_a_frame_and_its_csv_give_one_model(loans, tmp_path):
    X, y = loans
    X.join(y).to_csv(tmp_path / "loans.csv", index=False)
    assert command("train", tmp_path / "loans.csv", "--seed=7", "-o", tmp_path / "theirs").returncode == 0
    fitted = silvan.RandomForestClassifier(random_state=7, tune=True).fit(X, y)
    fitted.save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()
    predicted = pd.read_csv(io.StringIO(command("predict", tmp_path / "ours", tmp_path / "loans.csv").stdout))
    assert list(predicted.prediction) == list(silvan.load(tmp_path / "theirs").predict(X)) == list(fitted.predict(X))


def test_the_command_passes_on_its_exit_status():
    assert command("--version").stdout.split() == ["silvan", silvan.__version__]
    assert command("prune").returncode == 2


def test_the_command_starts_without_scikit_learn():
    program = "import sys, silvan.__main__; print('sklearn' in sys.modules, 'numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "False"]


def test_a_loaded_model_has_the_parameters_that_it_remembers(classes, tmp_path):
    fitted = forest(criterion="entropy", vote="hard", bootstrap=False, random_state=None).fit(*classes)
    fitted.save(tmp_path / "model")
    assert silvan.load(tmp_path / "model").get_params() == fitted.get_params()


def test_a_bad_file_gets_the_usual_exception(classes, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        silvan.load(tmp_path / "absent")
    path = tmp_path / "model"
    forest().fit(*classes).save(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="damaged"):
        silvan.load(path)


def test_the_command_and_python_export_and_merge_alike(loans, tmp_path):
    parts = [forest(random_state=seed).fit(*loans) for seed in (0, 1)]
    for name, part in zip("ab", parts, strict=True):
        part.save(tmp_path / name)
    assert command("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "merged").returncode == 0
    assert command("export", tmp_path / "merged", "-o", tmp_path / "merged.onnx").returncode == 0
    assert (tmp_path / "merged.onnx").read_bytes() == silvan.merge(parts).to_onnx()
