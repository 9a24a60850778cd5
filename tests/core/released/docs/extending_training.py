from pathlib import Path

from husky_coach_core.training.run_folder import RunFolder
from husky_coach_core.training.settings import make_config
from husky_coach_core.training.trainer import Trainer

trainer = Trainer(make_config(world="simple", steps=2000))
with RunFolder.create(Path("runs/from-python"), trainer.config) as run:
    trainer.train(run)
print(trainer.progress.success_rate)
