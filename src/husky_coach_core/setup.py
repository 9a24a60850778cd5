"""Both colcon and pip build the core from this file."""

from setuptools import find_packages, setup

NAME = "husky_coach_core"
TRAIN = [
    "filelock>=3.20.1",  # earlier releases follow a symbolic link in place of the lock file
    "onnx>=1.17",
    "pygame-ce>=2.5",
    "tensorboard>=2.18",
    "threadpoolctl>=3.5",
    "torch>=2.10",  # in earlier releases a checkpoint can bypass `weights_only`
]
BENCHMARK = ["ir-sim>=2.12", "stable-baselines3>=2.7"]
CLUSTER = ["ray[client]>=2.40"]

setup(
    name=NAME,
    version="0.1.0",
    description="A map-less lidar local planner, learned from reinforcement and corrective feedback",
    license="Apache-2.0",
    python_requires=">=3.12",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: [
            "py.typed",
            "config/presets/*",
            "policy/*.onnx",
            "world/data/*.csv",
            "world/data/maps/*",
            "benchmark/experiments/*",
        ]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    # Enough to drive and to evaluate.
    install_requires=[
        "coverage>=7.6.1",  # Numba fails to import beside the older one that Ubuntu 24.04 installs with colcon
        "gymnasium>=1.0",
        "joblib>=1.5",
        "matplotlib>=3.8",
        "numba>=0.60",
        "numpy>=1.26",
        "onnxruntime>=1.20",
        "pillow>=10.4",
        "pydantic>=2.7",
        "pyyaml>=6.0",
        "rich>=13.7",
        "scipy>=1.11",
        "typer>=0.35",
    ],
    extras_require={
        "test": ["pytest"],  # tells colcon which runner to use
        "train": TRAIN,
        "benchmark": [*TRAIN, *BENCHMARK],
        "cluster": [*TRAIN, *CLUSTER],
        "dev": [
            *TRAIN,
            *BENCHMARK,
            *CLUSTER,
            "hypothesis",
            "import-linter",
            "mypy",
            "pytest",
            "pytest-timeout",
            "pytest-xdist",
            "ruff",
            "shapely",
            "types-PyYAML",
        ],
    },
    entry_points={"console_scripts": [f"husky-coach = {NAME}.cli.main:main"]},
)
