version: 1
verdict:
  episodes: 100
  success_rate: 0.97
  cloning_success_rate: 0.21
  hard_hits: 0
  kept_iteration: 12
  iterations: 12
  converged: true
  steps: 106056
diagnoses: []
reward:
  iteration: 12
  features:
    near(tool, cube, 0.2):
      weight: 0.06897449513803622
      low: 0.0
      span: 1.0
      demonstrated: 13.455927962121597
      error: 0.6144922307437919
      reached: 13.738260013519014
    near(tool, cube, 0.06):
      weight: 0.12413678071644176
      low: 0.0
      span: 1.0
      demonstrated: 9.796914892843457
      error: 0.5461611124532251
      reached: 10.18873765566077
    near(tool, cube, 0.02):
      weight: 0.17906401827982374
      low: 0.0
      span: 1.0
      demonstrated: 8.101733568424017
      error: 0.4525156762236215
      reached: 8.342036422103362
    ready_to_grasp(cube):
      weight: 0.16911384174568048
      low: 0.0
      span: 1.0
      demonstrated: 10.985310945965038
      error: 0.6284900695706153
      reached: 11.5159810053569
    held(cube):
      weight: 0.11723766165487684
      low: 0.0
      span: 1.0
      demonstrated: 7.299793234597244
      error: 0.37658205420001417
      reached: 9.371730838469457
    carried_near(cube, goal, 0.2):
      weight: 0.11207994256759944
      low: 0.0
      span: 1.0
      demonstrated: 5.399711947270522
      error: 0.37210889298326716
      reached: 6.965178592924332
    carried_near(cube, goal, 0.06):
      weight: 0.11125350314328344
      low: 0.0
      span: 1.0
      demonstrated: 4.206128420637592
      error: 0.3270468690340143
      reached: 5.506072590611736
    carried_near(cube, goal, 0.02):
      weight: 0.11813975675425809
      low: 0.0
      span: 1.0
      demonstrated: 3.4312062405062784
      error: 0.269758290036942
      reached: 4.628975446540259
match:
  distance: 3.2312087223045216
  error: 1.3174487195139573
  size: 23.98468772091569
  mixture:
    '3': 0.11282375603163364
    '6': 0.7290287762428604
    '9': 0.15814746772550586
  mixture_bound: 0.6275532422698122
demonstrations:
- irl_demo/demos/episode_000
- irl_demo/demos/episode_001
- irl_demo/demos/episode_002
- irl_demo/demos/episode_003
- irl_demo/demos/episode_004
- irl_demo/demos/episode_005
- irl_demo/demos/episode_006
- irl_demo/demos/episode_007
- irl_demo/demos/episode_008
- irl_demo/demos/episode_009
left_out: {}
gamma: 0.9550639174307093
seconds: 69.3
settings:
  algo: apprenticeship
  seed: 0
  from_scratch: false
  optimiser: sac
  projection: hull
  states_only: false
  entropy: 0.01
  gamma: null
  coarse_rounds: 4
  fine_rounds: 6
  round_steps: 400
  updates_per_step: 0.45
  min_iterations: 4
  max_iterations: 80
  max_steps: null
  patience: 20
  width: 128
  learning_rate: 0.001
  batch: 128
  demonstrated_share: 0.25
  lookahead: 5
  target_rate: 0.02
  averaging_rate: 0.005
  critic_warm_up: 400
  slowing: 5000
  noise: 0.3
  slips: 0.06
  cloning_updates: 1500
  cloning_noise: 0.03
  cloning_weight: 10.0
  cloning_half_life: 1500
  discriminator_updates: 10
  discriminator_noise: 0.1
  gradient_penalty: 0.1
  discriminator_memory: 20000
