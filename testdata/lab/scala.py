"""Runs a Scala job in the JVM that PySpark has started, with Spark's own compiler."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark import SparkContext


def _array(kind: Any, *items: Any) -> Any:
    made = SparkContext._gateway.new_array(kind, len(items))
    for index, item in enumerate(items):
        made[index] = item
    return made


def compile_main(source: Path, folder: Path) -> Callable[..., None]:
    """Py4J remembers a class by its name, so the new folder's name becomes its package."""
    jvm: Any = SparkContext._jvm
    packaged = folder / source.name
    packaged.write_text(f"package {folder.name}; {source.read_text()}")
    flags = _array(jvm.String, "-usejavacp", "-nowarn", "-d", str(folder), str(packaged))
    if not jvm.scala.tools.nsc.Main.process(flags):
        raise SyntaxError(f"{source} does not compile")
    urls = _array(jvm.java.net.URL, jvm.java.io.File(str(folder)).toURI().toURL())
    loader = jvm.java.net.URLClassLoader(urls)
    jvm.Thread.currentThread().setContextClassLoader(loader)
    job = loader.loadClass(f"{folder.name}.{source.stem}$").getField("MODULE$").get(None)
    return lambda *arguments: job.main(_array(jvm.String, *map(str, arguments)))
