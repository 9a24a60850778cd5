from husky_coach_core import Policy

policy = Policy.load("shipped")  # or a run folder, or a policy.onnx
policy.reset()  # at each new goal
v, w = policy.act(points=[(2.0, 0.3), (2.1, 0.4)], goal=(6.0, 1.0), velocity=(0.0, 0.0))
