"""Who speaks when: pure logic, with no clock, thread or model."""
