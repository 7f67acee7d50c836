<!-- Run a trained policy. Nothing moves until policy/start is called. -->
<launch>
  <arg name="run" description="A run folder"/>
  <arg name="robot" default="" description="A robot's name or profile to use instead of the run's"/>
  <arg name="real" default="false" description="Use the real arm instead of the simulator"/>
  <arg name="seed" default="0" description="Seeds the simulator's starts"/>
  <arg name="trust" default="false" description="Allow running the Python files of features that are stored in the run"/>

  <node pkg="irl_nodes" exec="sim_node" output="screen" unless="$(var real)">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="seed" value="$(var seed)"/>
  </node>
  <node pkg="irl_nodes" exec="policy_node" output="screen">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="feature_node" output="screen">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="trust" value="$(var trust)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
</launch>
