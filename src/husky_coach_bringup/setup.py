from pathlib import Path

from setuptools import find_packages, setup

NAME = "husky_coach_bringup"
DATA_PATTERNS = {"launch": "*.launch.py", "config": "*.*", "model": "*.xacro"}

setup(
    name=NAME,
    version="0.1.0",
    description="Husky Coach's launch files, parameters and Gazebo model",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *(
            (f"share/{NAME}/{directory}", list(map(str, Path(directory).glob(pattern))))
            for directory, pattern in DATA_PATTERNS.items()
        ),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={"console_scripts": [f"prepare = {NAME}.config_generation.main:main"]},
)
