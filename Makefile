PYTHON ?= python3
BIN := .venv/bin

# Where a ROS 2 is sourced, the environment sees it and the ROS wheels stay out.
ifdef ROS_DISTRO
ROS := $(ROS_DISTRO)
EXTRAS := test,ray
VENV_FLAGS := --system-site-packages
else
ROS := wheels
EXTRAS := test,ray,ros
endif
READY := .venv/ready-$(ROS)

.PHONY: setup demo test success success-ur5 bench

setup: $(READY)

$(READY): requirements.lock setup.py
	$(PYTHON) -m venv --clear $(VENV_FLAGS) .venv
	touch .venv/COLCON_IGNORE
	$(BIN)/pip install --quiet --constraint requirements.lock --editable ".[$(EXTRAS)]"
	touch $@

demo: $(READY)
	$(BIN)/irl demo

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/pytest

# Every success rate in the docs. DATA names the folder with the recordings that are not shipped.
success: KEPT := .bench/success
success: $(READY) success-ur5
	$(BIN)/python benchmarks/success.py --keep $(KEPT) $(if $(DATA),--data $(DATA))
	$(if $(DATA),$(BIN)/python benchmarks/motion.py --keep $(KEPT) $(DATA)/panda-open-box $(DATA)/panda-pour)
	$(BIN)/python benchmarks/robustness.py $(KEPT)/pick_place/apprenticeship/* $(KEPT)/stack/* --cases harsh
	$(BIN)/python benchmarks/robustness.py $(KEPT)/pick_place/apprenticeship/41 $(KEPT)/stack/41 --cases moved
	$(BIN)/python benchmarks/robustness.py $(KEPT)/stack/* --cases untracked
	$(BIN)/python benchmarks/classic_control.py
	$(BIN)/python benchmarks/classic_control.py --score

# An arm that is not built in, by the steps of the hardware guide.
UR5 := .bench/ur5
success-ur5: $(UR5)/run
	$(BIN)/irl eval $<
	$(BIN)/irl deploy $< --episodes 100

$(UR5)/run: SCENE := --task $(UR5)/task.yaml --robot $(UR5)/ur5.yaml --seed 41
$(UR5)/run: | $(READY)
	rm -rf $(UR5)
	$(BIN)/pip install --quiet --no-deps --target $(UR5)/models example-robot-data==6.0.0
	$(BIN)/irl profile $$(find $(UR5)/models -name ur5_robot.urdf) --out $(UR5)/ur5.yaml
	$(BIN)/irl task pick_place --table-height -0.03 --out $(UR5)/task.yaml
	$(BIN)/irl record $(SCENE) --out $(UR5)/demos
	$(BIN)/irl train $(UR5)/demos $(SCENE) --out $@

# Speed, side by side with the peers. ARGS go to benchmarks/speed/compare.py.
bench: $(READY) .bench/ready
	PYTHONPATH=.bench/panda-gym $(BIN)/python benchmarks/speed/compare.py \
		--peer .bench/peers/bin/python --keep .bench/speed $(ARGS)

# Both sides step the same copy of panda-gym, under our Gymnasium.
.bench/ready: benchmarks/speed/requirements.txt | $(READY)
	$(PYTHON) -m venv --clear .bench/peers
	touch .bench/COLCON_IGNORE
	.bench/peers/bin/pip install --quiet --requirement $<
	$(BIN)/pip install --quiet --upgrade --no-deps --target .bench/panda-gym --constraint $< panda-gym
	touch $@
