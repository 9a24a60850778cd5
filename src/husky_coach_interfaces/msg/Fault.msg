# Why a request was not carried out.
uint8 NONE=0
uint8 INACTIVE=1     # the node is not in the active state; ask again
uint8 BAD_INPUT=2
uint8 LINK_LOST=3    # the simulator, the planner or a node stopped answering
uint8 UNPLANNABLE=4  # the teacher has no route; skip this episode
uint8 FAILED=5
uint8 WAITING=6      # for a person, or for the robot to be free to move; ask again, for as long as it takes

uint8 code
string message       # one line that names the cause
