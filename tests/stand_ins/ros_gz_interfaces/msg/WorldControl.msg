bool pause
uint32 multi_step
