from setuptools import setup

setup(name="tf2_ros_py", py_modules=["tf2_ros"])
