"""node2vec (Grover and Leskovec 2016), compiled with numba, which gives each person a vector."""
