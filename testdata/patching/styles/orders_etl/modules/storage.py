import sys
import time
from contextlib import contextmanager

DATA, OUT = sys.argv[1:3]


@contextmanager
def timed(step):
    started = time.time()
    yield
    print(step, time.time() - started)


def read(spark, name):
    return spark.read.parquet(DATA + "/" + name)


def read_csv(spark, name):
    return spark.read.csv("{}/{}".format(DATA, name), header=True, inferSchema=True)  # @driver.schema-inference


def logged(frame, label):
    n = frame.count()  # @driver.logged-counts
    print("%s: %d" % (label, n))
    return frame


def write(frame, name):
    path = f"{OUT}/{name}"
    frame.write.parquet(path, mode="overwrite")
