from husky_coach_core import Policy  # imports only NumPy and ONNX Runtime

policy = Policy.load("runs/coached-1")
policy.reset()  # at each new goal
v, w = policy.act(points=[(2.0, 0.3)], goal=(6.0, 1.0), velocity=(0.0, 0.0))  # five times a second
