import os

from blicketlab.model_backend.compiled import forget_stale_kernels


def test_a_change_to_any_source_drops_the_kernels_compiled_before_it(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    names = ["caller.py", "__pycache__/caller.old.nbi", "callee.py", "__pycache__/caller.new.nbi"]
    for moment, name in enumerate(names):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (moment, moment))
    forget_stale_kernels(tmp_path)
    assert [file.name for file in tmp_path.rglob("*.nbi")] == ["caller.new.nbi"]
