flow_tool = files(
  'conditioner.c', 'flow_outputs.c', 'flow_plan.c', 'flow_tool.c', 'plausible.c', 'starting_field.c',
)
device_tools += {
  'cv-farneback': files('../cv-farneback.c') + flow_tool,
  'cv-hsflow': files('../cv-hsflow.c') + flow_tool,
}
