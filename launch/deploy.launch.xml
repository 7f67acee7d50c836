<!-- Run a trained policy. Nothing moves until policy/start is called. -->
<launch>
  <arg name="run" description="A run folder"/>
  <arg name="robot" default="" description="A robot's name or profile to use instead of the run's"/>
  <arg name="real" default="false" description="Use the real arm instead of the simulator"/>
  <arg name="seed" default="0" description="Seeds the simulator's starts"/>
  <arg name="task" default="" description="A task file with your scene's table, topics and frames"/>
  <arg name="untracked" default="" description="Objects whose poses are given once, with commas between them, or all"/>
  <arg name="place" default="" description="Poses to give to those, as in 'cube 0.5 0.1; goal 0.4 0 0.2'"/>
  <arg name="dry_run" default="false" description="Publish the commands under policy/dry_run, where they move nothing"/>
  <arg name="operator" default="topic" description="What you take over with: gamepad, browser or topic"/>
  <arg name="layout" default="" description="A gamepad layout's name or file"/>
  <arg name="record" default="false" description="Save what you do after taking over"/>
  <arg name="corrections" default="corrections" description="The folder for that"/>
  <arg name="trust" default="false" description="Allow running the Python files of features that are stored in the run"/>

  <node pkg="irl_nodes" exec="sim_node" output="screen" unless="$(var real)">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="untracked" value="$(var untracked)" type="str"/>
    <param name="seed" value="$(var seed)"/>
  </node>
  <node pkg="irl_nodes" exec="policy_node" output="screen">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="untracked" value="$(var untracked)" type="str"/>
    <param name="dry_run" value="$(var dry_run)"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="operator_node" output="screen">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="untracked" value="$(var untracked)" type="str"/>
    <param name="operator" value="$(var operator)" type="str"/>
    <param name="layout" value="$(var layout)" type="str"/>
    <param name="place" value="$(var place)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="recorder_node" output="screen" if="$(var record)">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="untracked" value="$(var untracked)" type="str"/>
    <param name="out" value="$(var corrections)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="feature_node" output="screen">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="untracked" value="$(var untracked)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="trust" value="$(var trust)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="marker_node" output="screen">
    <param name="run" value="$(var run)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="untracked" value="$(var untracked)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
</launch>
