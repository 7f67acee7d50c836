version: 2
verdict:
  episodes: 100
  success_rate: 0.94
  cloning_success_rate: 0.41
  hard_hits: 0
  kept_iteration: 21
  iterations: 21
  converged: true
  steps: 139680
diagnoses: []
reward:
  iteration: 21
  features:
    near(tool, bar, 0.2):
      weight: 0.10894300234837241
      low: 0.0
      span: 1.0
      demonstrated: 15.106834577050154
      error: 0.683123799901235
      reached: 15.127356395821334
    near(tool, bar, 0.06):
      weight: 0.1819891035820357
      low: 0.0
      span: 1.0
      demonstrated: 11.232323677011111
      error: 0.6473570610656603
      reached: 11.073570163290977
    square_to(bar):
      weight: 0.36823936643868327
      low: 0.0
      span: 1.0
      demonstrated: 19.110272494498847
      error: 0.967809085684474
      reached: 18.4266887832921
    ready_to_grasp(bar):
      weight: 0.019448063888236347
      low: 0.0
      span: 1.0
      demonstrated: 9.33860162302431
      error: 0.5616212388660997
      reached: 10.019455548958842
    held(bar):
      weight: 0.00218480503854791
      low: 0.0
      span: 1.0
      demonstrated: 8.085879833071342
      error: 0.48489241204494316
      reached: 8.973747556624136
    carried_near(bar, goal, 0.2):
      weight: 0.008918155646009963
      low: 0.0
      span: 1.0
      demonstrated: 5.8685459367508575
      error: 0.5396230273663863
      reached: 6.406009182941207
    carried_near(bar, goal, 0.06):
      weight: 0.08762922041807755
      low: 0.0
      span: 1.0
      demonstrated: 4.634020608844972
      error: 0.4847694775383527
      reached: 4.795745887458923
    carried_near(bar, goal, 0.02):
      weight: 0.22264828264003694
      low: 0.0
      span: 1.0
      demonstrated: 3.9143133085233615
      error: 0.4364107839141317
      reached: 3.4911567067883285
match:
  distance: 1.4962837273454563
  error: 1.7577177288672272
  size: 30.714993423052558
  mixture:
    '18': 1.0
  mixture_bound: 1.6035125752708137
demonstrations:
- demos/episode_000
- demos/episode_001
- demos/episode_002
- demos/episode_003
- demos/episode_004
- demos/episode_005
- demos/episode_006
- demos/episode_007
- demos/episode_008
- demos/episode_009
corrections: []
left_out: {}
gamma: 0.9579010899999336
seconds: 131.2
settings:
  algo: apprenticeship
  seed: 11
  from_scratch: false
  optimiser: sac
  projection: hull
  damping: 0.75
  states_only: false
  entropy: 0.01
  gamma: null
  coarse_rounds: 4
  fine_rounds: 6
  round_steps: 400
  updates_per_step: 0.45
  eager_updates: 0
  min_iterations: 4
  max_iterations: 80
  max_steps: null
  patience: 20
  width: 128
  critic_width: 64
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
  ideal: false
