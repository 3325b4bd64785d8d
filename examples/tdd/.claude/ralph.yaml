verify: node --test --test-reporter=junit --test-reporter-destination=junit.xml
junit: junit.xml
protect: test/**
max_iterations: 10
