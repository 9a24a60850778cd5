uint8 MODEL=2
string name
uint8 type
