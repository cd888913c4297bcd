"""Solves the exact form of one reference file with Clarabel, and prints its status, objective and own seconds."""

import json
import sys

import cvxpy as cp
import numpy as np

with open(sys.argv[1], encoding="utf-8") as file:
    case = json.load(file)
X, y, gates = (np.array(case[name], dtype=float) for name in ("X", "y", "gates"))
masks = (X @ gates.T >= 0).astype(float)

v, w = cp.Variable(gates.T.shape), cp.Variable(gates.T.shape)
p = cp.sum(cp.multiply(masks, X @ (v - w)), axis=1)
loss = cp.sum_squares(p - y) / 2 if case["loss"] == "squared" else cp.sum(cp.logistic(p)) - y @ p
penalty = cp.sum(cp.norm(v, axis=0)) + cp.sum(cp.norm(w, axis=0))
cones = [cp.multiply(2 * masks - 1, X @ z) >= 0 for z in (v, w)]
problem = cp.Problem(cp.Minimize(loss / len(y) + case["beta"] * penalty), cones)
data, chain, _ = problem.get_problem_data(cp.CLARABEL)
result = chain.solve_via_data(problem, data, solver_opts={"max_threads": 1})
print(json.dumps({"status": str(result.status), "objective": result.obj_val, "seconds": result.solve_time}))
