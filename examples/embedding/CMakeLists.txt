# A project of its own, which uses an installed befrt.
cmake_minimum_required(VERSION 3.25)
project(smooth LANGUAGES CXX)

find_package(befrt REQUIRED)
add_executable(smooth main.cc)
target_link_libraries(smooth PRIVATE befrt::befrt)
