<!--
  Plan, follow, and replan on the way. There are no recoveries and no retries: the policy backs out of tight places
  by itself, and a goal that an emergency stop or a takeover has ended must stay ended.
-->
<root BTCPP_format="4" main_tree_to_execute="Navigate">
  <BehaviorTree ID="Navigate">
    <PipelineSequence>
      <GoalUpdatedController>
        <ComputePathToPose goal="{goal}" path="{path}" error_code_id="{compute_path_error_code}"/>
      </GoalUpdatedController>
      <!-- A planner may refuse to start beside a wall. The robot then keeps to the plan that it has. -->
      <RateController hz="0.5">
        <ForceSuccess>
          <ComputePathToPose goal="{goal}" path="{path}"/>
        </ForceSuccess>
      </RateController>
      <FollowPath path="{path}" error_code_id="{follow_path_error_code}"/>
    </PipelineSequence>
  </BehaviorTree>
</root>
