cmake_minimum_required(VERSION 3.25)
project(own_dpu LANGUAGES CXX)

find_package(vpu-sim 0.1 REQUIRED)

add_executable(own_dpu main.cpp)
target_link_libraries(own_dpu PRIVATE vpu::sim)
