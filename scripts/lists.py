"""Let an option take several values, as in `--policy skim top-k`."""

from typing import Any

from typer.core import TyperCommand


class ListsCommand(TyperCommand):
    """Typer wants such an option repeated before each value, so this repeats it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lists = {name for param in self.params if param.multiple for name in param.opts}
        spelt_out: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-"):
                option = argument.partition("=")[0]
            elif option in lists and spelt_out[-1] != option:
                spelt_out.append(option)
            spelt_out.append(argument)
        return super().parse_args(ctx, spelt_out)
