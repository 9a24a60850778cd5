from setuptools import find_packages, setup

NAME = "husky_coach_nodes"

setup(
    name=NAME,
    version="0.1.0",
    description="Husky Coach's lifecycle nodes",
    license="Apache-2.0",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            f"episode_supervisor = {NAME}.cli.host:run_episode_supervisor",
            f"feedback_oracle = {NAME}.cli.host:run_feedback_oracle",
            f"learner = {NAME}.cli.host:run_learner",
            f"local_planner = {NAME}.cli.host:run_local_planner",
            f"simulated_platform = {NAME}.simulated_platform:main",
            f"check = {NAME}.cli.check_robot:main",
            f"composed = {NAME}.cli.host:run_composed",
            f"train = {NAME}.cli.train:main",
            f"evaluate = {NAME}.cli.evaluate:main",
        ]
    },
)
