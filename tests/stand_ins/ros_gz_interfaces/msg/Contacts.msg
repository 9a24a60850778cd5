std_msgs/Header header
