"""Generates `ladders.v1` from the schema, which a source archive carries with it."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SCHEMA = "ladders/v1/solver.proto"


class GenerateStubs(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        proto = root / "proto" if (root / "proto").is_dir() else root.parents[1] / "proto"
        if self.target_name == "sdist":
            build_data["force_include"][str(proto / SCHEMA)] = f"proto/{SCHEMA}"
            return
        kinds = ["python_out=", "grpc_python_out=", "mypy_out=quiet:", "mypy_grpc_out=quiet:"]
        outputs = [f"--{kind}{root / 'src'}" for kind in kinds]
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{proto}"]
        subprocess.run([*protoc, *outputs, SCHEMA], check=True)
        (root / "src/ladders/v1/__init__.py").touch()
