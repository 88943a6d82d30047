"""Dataclasses behave as ever in a process that compiles their methods late."""

from support.own_process import run_python


def test_deferred_methods_do_what_the_usual_ones_do():
    run_python("""
        from dataclasses import FrozenInstanceError, dataclass, field, replace
        from convir.cli.deferring import defer_dataclass_methods

        defer_dataclass_methods()

        @dataclass(frozen=True, order=True)
        class Size:
            instance: int
            name: str = field(default="x", compare=False)

        class Wider(Size):
            def __init__(self):
                super().__init__(instance=3)

        for _ in range(2):
            assert repr(Wider()) == "Wider(instance=3, name='x')"
            assert {Size(1, "a")} == {Size(1, "b")} and Size(1) < replace(Size(1), instance=2)
            try:
                Size(1).name = "y"
            except FrozenInstanceError:
                continue
            raise SystemExit("it is not frozen")
    """)
