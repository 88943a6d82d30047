"""Lists the packages. Discovery alone finds `convir.passes` only through the link, which a source
distribution and a Windows checkout lack."""

from setuptools import find_packages, setup

passes = [f"convir.passes.{name}" for name in find_packages("passes")]
others = find_packages(include=["convir*"], exclude=["convir.passes*"])

setup(packages=[*others, "convir.passes", *passes])
