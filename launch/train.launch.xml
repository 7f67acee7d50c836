<!-- Train once and exit. Progress is on /diagnostics. -->
<launch>
  <arg name="demos" default="" description="A bag or a folder of bags"/>
  <arg name="task" description="A built-in task's name, or a task file"/>
  <arg name="out" description="The run folder to write"/>
  <arg name="robot" default="panda" description="A built-in robot's name, or a robot profile"/>
  <arg name="algo" default="apprenticeship" description="apprenticeship, mwal, maxent, bayesian, gail, bc or equal"/>
  <arg name="seed" default="0" description="The same seed gives the same policy"/>
  <arg name="minutes" default="0" description="Stop after this long at the latest; 0 for no cap"/>
  <arg name="from_scratch" default="false" description="Never fit the policy to demonstrated actions"/>
  <arg name="reward_from" default="" description="A run whose reward to use, instead of demos"/>
  <arg name="overwrite" default="false" description="Replace an earlier run in the out folder"/>
  <arg name="ideal" default="false" description="Practise without latency, lag, noise or varied objects"/>
  <arg name="real" default="false" description="Offer learner/cancel beside the real arm, outside the namespace sim"/>

  <!-- After Ctrl-C the learner needs some seconds to test and save its best policy. -->
  <let name="sigterm_timeout" value="60"/>
  <node pkg="irl_nodes" exec="learner_node" output="screen">
    <param name="demos" value="$(var demos)" type="str"/>
    <param name="task" value="$(var task)" type="str"/>
    <param name="out" value="$(var out)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="algo" value="$(var algo)" type="str"/>
    <param name="seed" value="$(var seed)"/>
    <param name="minutes" value="$(var minutes)"/>
    <param name="from_scratch" value="$(var from_scratch)"/>
    <param name="reward_from" value="$(var reward_from)" type="str"/>
    <param name="overwrite" value="$(var overwrite)"/>
    <param name="ideal" value="$(var ideal)"/>
    <param name="real" value="$(var real)"/>
  </node>
</launch>
